// Must compile against the packed declarations.

import { createDetector, TwinlensError, type ErrorCode, type Verdict } from "twinlens";

export async function judge(text: string): Promise<Verdict | ErrorCode> {
  const detector = await createDetector({ device: "cpu" });
  try {
    // @ts-expect-error The declarations name the methods; they have not decayed to `any`.
    await detector.score(text, "no-such-method");
    return (await detector.check(text)).verdict;
  } catch (error) {
    if (error instanceof TwinlensError) return error.code;
    throw error;
  }
}
