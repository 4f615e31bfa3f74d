// Requests to the server. A failure throws an Error with a message fit to show, and a `status`.

export const request = async (path, body, signal) => (await respond(path, body, signal)).json();

// Fetched first, because a plain link to a server that has gone fails without a word.
export async function download(path, name) {
  const href = URL.createObjectURL(await (await respond(path)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

async function respond(path, body, signal) {
  const options = body === undefined ? {} : { method: "POST", body };
  if (body !== undefined && !(body instanceof Blob)) {
    options.body = JSON.stringify(body);
    options.headers = { "Content-Type": "application/json" };
  }
  const response = await fetch(`api/${path}`, { ...options, signal }).catch(() => {
    throw new Error("the server does not answer: is nopeek serve still running?");
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({}));
  const message = answer.summary
    ? `${answer.summary}. The terminal that runs nopeek serve says why.`
    : (answer.error ?? "the server could not do that. Please try again.");
  throw Object.assign(new Error(message), { status: response.status });
}

// As many whole lines of a file as fit in `limit` bytes.
export async function firstLines(file, limit) {
  if (file.size <= limit) return file;
  const bytes = new Uint8Array(await file.slice(0, limit).arrayBuffer());
  const end = bytes.lastIndexOf("\n".charCodeAt(0));
  return file.slice(0, end > 0 ? end : limit);
}
