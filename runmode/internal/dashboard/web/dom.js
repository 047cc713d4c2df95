// Elements are built from nodes and text only: nothing is ever parsed as HTML.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name === 'onclick' || name === 'oninput') element[name] = value;
    else if (name === 'css') for (const [property, v] of Object.entries(value)) element.style.setProperty(property, v);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? '' : value);
  }
  element.append(...children.flat(Infinity).filter(child => child || child === 0));
  return element;
}

// h('td.mono', {title}, child) makes an element. The attributes may be left out.
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  return fill(element, rest[0]?.constructor === Object ? rest.shift() : {}, rest);
}

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

// update changes only what differs, so that focus, selection and scrolling survive a refresh.
export function update(parent, ...children) {
  patchChildren(parent, h('div', children));
}

function patchChildren(parent, wanted) {
  const nodes = [...wanted.childNodes];
  nodes.forEach((node, i) => patch(parent, parent.childNodes[i], node));
  while (parent.childNodes.length > nodes.length) parent.lastChild.remove();
}

function patch(parent, old, node) {
  if (!old) return parent.append(node);
  if (old.nodeName !== node.nodeName) return old.replaceWith(node);
  if (node.nodeType === Node.TEXT_NODE) {
    if (old.data !== node.data) old.data = node.data;
    return;
  }
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const {name, value} of node.attributes) {
    if (old.getAttribute(name) === value) continue;
    // The content policy allows styles only through this property.
    if (name === 'style') old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  old.onclick = node.onclick;
  old.oninput = node.oninput;
  patchChildren(old, node);
}
