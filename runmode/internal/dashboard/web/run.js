import {poll, request} from './api.js';

// run is what every page knows of the run. Its link is live, silent or ended, and heard is when it last answered.
export const run = {link: 'live', heard: undefined, status: undefined, operators: []};

const changes = new EventTarget();

// onStatus calls a function at each new status, and onLink only when the link or the operators have changed.
export const onStatus = (signal, listener) => changes.addEventListener('status', listener, {signal});
export const onLink = (signal, listener) => changes.addEventListener('link', listener, {signal});

export const isLive = () => run.link === 'live';

const answerTimeout = 5000;

export function followRun(signal) {
  const set = change => {
    const before = JSON.stringify([run.link, run.operators]);
    Object.assign(run, change);
    changes.dispatchEvent(new Event('status'));
    if (JSON.stringify([run.link, run.operators]) !== before) changes.dispatchEvent(new Event('link'));
  };
  poll(signal, 500, async () => {
    const options = {signal: AbortSignal.timeout(answerTimeout)};
    const [status, operators] = await Promise.all([request('status', {}, options), request('operators', {}, options)]);
    // What the pages hold is of the last run.
    if (run.status && status.pid !== run.status.pid) return location.reload();
    set({link: status.phase === 'ended' ? 'ended' : 'live', heard: Date.now(), status, operators});
  }, error => set({link: error.name === 'TimeoutError' ? 'silent' : 'ended'}));
}

export const openFindings = () => run.status?.findings.filter(finding => !finding.cleared) ?? [];

// whyReadOnly is empty if an operator's objects may be changed.
export const whyReadOnly = name => isLive() ? run.operators.find(operator => operator.name === name)?.readOnly : 'The run does not answer.';
