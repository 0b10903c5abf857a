// Builds elements. A string is only ever a text node, so no cell or column name can become markup.

/** `el("a.button", { href }, "Text")`. The attributes are optional; `onclick` and the like are listeners. */
export function el(selector, ...rest) {
  return build((tag) => document.createElement(tag), selector, rest);
}

export function svg(selector, ...rest) {
  return build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), selector, rest);
}

/** Builds an element that the service has described, such as a finding's plot. */
export function described({ selector, attributes, children }, inPicture = false) {
  const drawn = inPicture || selector.startsWith("svg");
  const content = children.map((child) => (typeof child === "string" ? child : described(child, drawn)));
  return (drawn ? svg : el)(selector, attributes, content);
}

/** Replaces an element's children. Lists are flattened; false, null and undefined are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return element;
}

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name.startsWith("aria-") || typeof value !== "boolean") element.setAttribute(name, value);
    else element.toggleAttribute(name, value);
  }
  return fill(element, rest);
}
