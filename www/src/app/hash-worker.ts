// Answers each Blob with its SHA-256. A module of 6 MB would hold up the page's own thread.

async function sha256(content: Blob): Promise<string> {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", await content.arrayBuffer()));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

addEventListener("message", ({ data }: MessageEvent<Blob>) => void sha256(data).then(postMessage, reportError));
