import {h} from './dom.js';
import {qualified} from './format.js';
import {run} from './run.js';

export const link = (page, query = {}) => `#${page}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value))}`;

const lastFilters = new Map();

// keepFilter puts a list's filter into the address, so that Back and a reload return to it.
export function keepFilter(page, filter) {
  lastFilters.set(page, link(page, filter));
  history.replaceState(null, '', link(page, filter));
}

export const backLink = (page, title) => h('a.back', {href: lastFilters.get(page) ?? `#${page}`}, `← ${title}`);

// objectAddress is that of an object's page, if it is of one of the operators' kinds.
export function objectAddress(operator, {group, kind, namespace, name}) {
  const own = run.operators.find(candidate => candidate.name === operator);
  const crd = own?.crds[`${kind}.${group}`];
  return crd && link('objects', {operator, crd, namespace, name});
}

export function objectLink(operator, object, text = `${object.kind} ${qualified(object)}`) {
  const href = objectAddress(operator, object);
  return href ? h('a', {href}, text) : text;
}
