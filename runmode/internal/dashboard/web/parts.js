import {poll, request, unreachable} from './api.js';
import {h, svg, update} from './dom.js';

export const link = (page, query = {}) => `#${page}?${new URLSearchParams(query)}`;

export const icon = path => svg('svg', {class: 'icon', viewBox: '0 0 24 24', 'aria-hidden': 'true'}, svg('path', {d: path}));

export const heading = (title, lead, ...extras) => h('header', h('div', h('h1', title), h('p.muted', lead)), extras);

export const badge = (text, tone, title) => h(`span.badge.${tone ?? ''}`, {title}, text);

export const none = () => h('span.muted', '–');

export const empty = (title, text) => h('div.empty', h('strong', title), h('p.muted', text));

export const note = text => text && h('p.note', text[0].toUpperCase() + text.slice(1));

export const card = (title, ...children) => h('section.card', title && h('h2', title), children);

export const table = (columns, rows) => h('div.scroll', h('table',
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

// live keeps an element showing render(answer), and returns a function that renders the last answer again.
export function live(element, signal, {path, query, interval = 1000}, render) {
  let answer;
  const draw = () => answer && update(element, render(answer));
  poll(signal, interval, async () => {
    answer = await request(path, query, {signal});
    draw();
  }, error => {
    if (!unreachable(error)) update(element, note(error.message));
  });
  return draw;
}

// section adds a plain block to a page.
export const section = main => main.appendChild(h('div.stack'));

export function search(label, value, oninput, list) {
  return h('input', {type: 'search', placeholder: label, 'aria-label': label, value, list, spellcheck: 'false', oninput: event => oninput(event.target.value.trim())});
}

export function choice(label, options, value, oninput) {
  return h('select', {'aria-label': label, oninput: event => oninput(event.target.value)},
    options.map(([key, text]) => h('option', {value: key, selected: key === value}, text)));
}

export function report(text) {
  const alert = document.getElementById('alert');
  update(alert, text && [h('span', text), h('button', {onclick: () => report('')}, 'Dismiss')]);
}
