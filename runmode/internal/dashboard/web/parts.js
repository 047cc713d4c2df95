import {h, svg, update} from './dom.js';

export const icon = path => svg('svg', {class: 'icon', viewBox: '0 0 24 24', 'aria-hidden': 'true'}, svg('path', {d: path}));

export const heading = (title, lead, ...extras) => h('header', h('div', h('h1', title), h('p.muted', lead)), extras);

export const badge = (text, tone, title) => h(`span.badge.${tone ?? ''}`, {title}, text);

export const none = () => h('span.muted', '–');

export const empty = (title, text) => h('div.empty', h('strong', title), h('p.muted', text));

export const nothing = text => h('p.muted.padded', text);

export const note = text => text && h('p.note', text.replace(/^[a-z](?=[a-z]* )/, first => first.toUpperCase()));

export const card = (title, ...children) => h('section.card', title && h('h2', title), children);

export const table = (columns, rows, variant = '') => h('div.scroll', h(`table.${variant}`,
  h('thead', h('tr', columns.map(column => h('th', {scope: 'col'}, column)))),
  h('tbody', rows.map(cells => h('tr', cells.map(cell => h('td', cell)))))));

export const fields = list => h('dl.fields', list.map(({key, value}) => [h('dt', key), h('dd', value)]));

const coloured = [];

// colour gives a name the same colour on every page.
export function colour(name) {
  if (!coloured.includes(name)) coloured.push(name);
  return {'--series': `var(--series-${coloured.indexOf(name) % 6})`};
}

export const series = name => h('span.series', {css: colour(name)}, name);

// section adds a plain block to a page.
export const section = main => main.appendChild(h('div.stack'));

// A button that is off keeps the focus. If off is a text, that is the reason.
export const button = (label, {name, off}, onclick) => h('button', {
  'aria-label': name, 'aria-disabled': String(Boolean(off)), title: typeof off === 'string' && off, onclick: () => off || onclick(),
}, label);

export function search(label, value, oninput, list) {
  return h('input', {type: 'search', placeholder: label, 'aria-label': label, value, list, spellcheck: 'false', oninput: event => oninput(event.target.value.trim())});
}

export function choice(label, options, value, oninput) {
  return h('select', {'aria-label': label, oninput: event => oninput(event.target.value)},
    options.map(([key, text]) => h('option', {value: key, selected: key === value}, text)));
}

export function report(text, tone = 'bad') {
  const alert = document.getElementById('alert');
  alert.className = tone;
  update(alert, text && [h('span', text), h('button', {onclick: () => report('')}, 'Dismiss')]);
}
