/** The leanest stdio loop in Node: one write for each chunk that is read. */
export function answerLines(answer: (line: string) => string): void {
  let rest = "";
  process.stdin.setEncoding("utf8").on("data", (chunk) => {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop() as string;
    let output = "";
    for (const line of lines) output += answer(line);
    if (output !== "") process.stdout.write(output);
  });
}
