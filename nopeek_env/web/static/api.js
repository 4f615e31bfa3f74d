// Requests to the server. A failure throws an Error with a message fit to show, and a `status`.

export async function request(path, body) {
  const options = body === undefined ? {} : { method: "POST", body };
  if (body !== undefined && !(body instanceof Blob)) {
    options.body = JSON.stringify(body);
    options.headers = { "Content-Type": "application/json" };
  }
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("the server does not answer: is nopeek serve still running?");
  });
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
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
