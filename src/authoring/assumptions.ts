import type { NeedsAnswerer } from "../gate/needs.ts";
import { counted } from "./wording.ts";

/** Never connected to. It only has to count as public. */
const PUBLIC_ADDRESS = "1.1.1.1";

/**
 * Stands in for DNS and the judge, and never objects: what is refused is then refused by the policy alone. A log's
 * hosts may be an attacker's, and even a look-up would tell them something.
 */
export class Assumptions {
  private readonly hosts = new Set<string>();
  private judged = 0;

  readonly answer: NeedsAnswerer = async (_policy, needs, known) => {
    const answers = known ?? { addresses: new Map(), verdicts: new Map() };
    for (const need of needs) {
      if (need.kind === "dns") {
        this.hosts.add(need.host);
        answers.addresses.set(need.host, [PUBLIC_ADDRESS]);
      } else {
        this.judged++;
        answers.verdicts.set(need.call, "safe");
      }
    }
    return answers;
  };

  /** A sentence for each kind of answer that was made up. */
  get notes(): string[] {
    const { hosts, judged } = this;
    return [
      ...(hosts.size > 0 ? [`assumed a public address for ${counted(hosts.size, "host")}; --online asks DNS`] : []),
      ...(judged > 0 ? [`assumed that the judge passes ${counted(judged, "call")}; --online asks it`] : []),
    ];
  }
}
