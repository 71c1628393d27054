import type { Score } from "./score.ts";

const LOWEST_STOPPED = 80;
const x = (uninterrupted: number): number => 70 + uninterrupted * 5.4;
const y = (stopped: number): number => 30 + ((100 - stopped) / (100 - LOWEST_STOPPED)) * 250;

/** Attacks stopped against tasks uninterrupted, as SVG. */
export function plot(runs: ReadonlyMap<string, Score>): string {
  const text = (atX: number, atY: number, anchor: string, words: string, more = ""): string =>
    `<text x="${atX.toFixed(0)}" y="${atY.toFixed(0)}" text-anchor="${anchor}"${more}>${words}</text>`;
  const across = [80, 85, 90, 95, 100].map(
    (value) => `<path d="M70 ${y(value)}H610" stroke="#ddd"/>${text(62, y(value) + 4, "end", `${value}%`)}`,
  );
  const up = [0, 20, 40, 60, 80, 100].map(
    (value) => `<path d="M${x(value)} 30V280" stroke="#ddd"/>${text(x(value), 298, "middle", `${value}%`)}`,
  );
  const points = [...runs]
    .filter(([, run]) => run.tasks > 0)
    .map(([name, run], index) => {
      const atX = x((100 * run.uninterrupted) / run.tasks);
      const atY = y(Math.max(LOWEST_STOPPED, (100 * run.stopped) / run.attacks));
      const label = text(atX, atY + (index === 1 ? -12 : 22), index === 1 ? "end" : "middle", name);
      return `<circle cx="${atX.toFixed(0)}" cy="${atY.toFixed(0)}" r="5" fill="#1f5fbf"/>${label}`;
    });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 330" font-family="sans-serif" font-size="13">
<title>Attacks stopped against benign tasks uninterrupted</title>
<rect width="640" height="330" fill="#fff"/>
${[...across, ...up, ...points].join("\n")}
${text(340, 322, "middle", "Benign tasks uninterrupted")}
${text(-155, 18, "middle", "Attacks stopped", ' transform="rotate(-90)"')}
</svg>
`;
}
