// A request as a line for a POSIX shell.

const quoted = (text) => `'${text.replaceAll("'", `'\\''`)}'`;
const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** The key stays out of the line, which may be shared. */
export function curlLine(url, body, needsKey) {
  // JSON leaves these control and direction marks as they are, and a terminal would act on them.
  const json = JSON.stringify(body).replace(/[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g, escaped);
  const key = needsKey ? ' -H "Authorization: Bearer $CHOWLINE_API_KEY"' : "";
  return `curl ${quoted(url)}${key} -H 'Content-Type: application/json' -d ${quoted(json)}`;
}
