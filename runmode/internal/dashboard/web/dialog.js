import {unreachable} from './api.js';
import {h, update} from './dom.js';
import {note, report} from './parts.js';

// openDialog shows content until it is closed or the page is left.
export function openDialog(title, ...content) {
  const dialog = h('dialog', {'aria-label': title}, h('div.stack', h('h1', title), content));
  dialog.addEventListener('close', () => dialog.remove());
  document.querySelector('main').append(dialog);
  dialog.showModal();
  return dialog;
}

export const failure = error => unreachable(error) ? 'The run does not answer.' : error.message;

// ask offers one action, whose result is then reported. If it fails, the dialog stays, with all that was typed into it.
export function ask({title, content, label, dangerous, act}) {
  const problem = h('div', {role: 'alert'});
  const confirm = h(dangerous ? 'button.danger' : 'button.primary', {onclick: async () => {
    if (confirm.ariaDisabled === 'true') return;
    confirm.ariaDisabled = 'true';
    try {
      report(await act(), 'good');
      dialog.close();
    } catch (error) {
      update(problem, note(failure(error)));
    }
    confirm.ariaDisabled = 'false';
  }}, label);
  const dialog = openDialog(title, content, problem, h('div.buttons', h('button', {onclick: () => dialog.close()}, 'Cancel'), confirm));
}
