import {poll, request, unreachable} from './api.js';
import {h, update} from './dom.js';
import {card, empty, note} from './parts.js';
import {isLive, onLink} from './run.js';

// waiting stands where an answer has not come.
export const waiting = () => isLive() ? h('p.muted.padded', 'Loading…') : card('', empty('Not available', 'This was not read while the run still answered.'));

// live keeps an element showing render(answer). Of what it returns, draw renders the last answer again, and reload asks anew with the query as it now is.
// A refusal is shown above the last answer, unless refused returns something to show in the place of both.
export function live(element, signal, {path, query, interval = 1000, refused}, render) {
  let answer, refusal, reading;
  function draw() {
    const instead = refusal && refused?.(refusal);
    element.classList.toggle('outdated', Boolean(refusal && !instead));
    update(element, instead || [note(refusal?.message), answer ? render(answer) : !refusal && waiting()]);
  }
  function reload() {
    reading?.abort();
    reading = new AbortController();
    const both = AbortSignal.any([signal, reading.signal]);
    poll(both, interval, async () => {
      answer = await request(path, query, {signal: both});
      refusal = undefined;
      draw();
    }, error => {
      if (!unreachable(error)) refusal = error;
      draw();
    });
  }
  onLink(signal, draw);
  reload();
  update(element, waiting());
  return {draw, reload};
}
