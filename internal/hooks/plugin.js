// Managed by `kata init --with-agent-hooks opencode`. `kata init --remove-hooks` deletes this file.
import { spawnSync } from "node:child_process"

const roles = []

export const KataPlugin = async ({ directory }) => {
  const runKata = (...args) =>
    spawnSync("kata", args, { cwd: directory, encoding: "utf8", stdio: ["ignore", "pipe", "ignore"], timeout: 10_000 }).stdout
  if (roles.includes("start")) runKata("attention-hook", "start")
  const reply = roles.includes("briefing") && runKata("agent-contract-hook", "--harness", "opencode")
  return {
    "experimental.chat.system.transform": async (_input, output) => {
      if (reply) output.system.push(JSON.parse(reply).context)
    },
    dispose: async () => {
      if (roles.includes("end")) runKata("attention-hook", "end")
    },
  }
}
