import {post, request} from '../api.js';
import {ask, failure} from '../dialog.js';
import {h} from '../dom.js';
import {count, qualified} from '../format.js';
import {button, note, report} from '../parts.js';
import {whyReadOnly} from '../run.js';

// changeButtons are for the object o, which the query names. The server decides whether a change is allowed.
export function changeButtons(query, o) {
  const target = {...query, id: o.id}, title = `${o.kind} ${qualified(o)}`, off = whyReadOnly(query.operator);
  const failed = error => report(failure(error));
  return [
    button('Reconcile', {off}, () => post('object/reconcile', target).then(result => report(result, 'good'), failed)),
    button('Edit', {off}, () => edit(target, title, o.editable)),
    button('Delete', {off: off || o.deleting}, () => remove(target, title).catch(failed)),
  ];
}

function edit(target, title, shown) {
  const text = h('textarea', {'aria-label': 'YAML', spellcheck: 'false', wrap: 'off', autofocus: true}, shown);
  ask({title: `Edit ${title}`, content: text, label: 'Save', act: () => post('object/edit', target, {shown, edited: text.value})});
}

const flatten = nodes => nodes.flatMap(node => [node, ...flatten(node.children)]);

async function remove(target, title) {
  const [tree, unsaved] = await Promise.all([request('owned', target), request('unsaved', target)]);
  const owned = flatten(tree.children).map(node => `${node.kind} ${node.name}`);
  ask({
    title: `Delete ${title}?`, label: 'Delete', dangerous: true, act: () => post('object/delete', target),
    content: [
      owned.length > 0 && h('p', `It owns ${count(owned.length, 'object')}: ${owned.slice(0, 20).join(', ')}${owned.length > 20 ? ' and more' : ''}.`),
      note(tree.note), unsaved.map(note),
      h('p.muted', 'It is saved first, with the ConfigMaps, Secrets and volume claims that it owns, and one command puts those back.'),
    ],
  });
}
