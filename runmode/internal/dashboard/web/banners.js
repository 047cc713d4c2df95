import {h} from './dom.js';
import {clock} from './format.js';
import {badge} from './parts.js';
import {openFindings, run} from './run.js';

const banner = (tone, title, text, detail) => h(`div.banner.${tone}`, h('p', h('strong', title), ' ', text), detail && h('pre', {tabindex: 0}, detail));

const byState = {
  'building': ({name}) => banner('busy', `Rebuilding ${name}…`),
  'starting': ({name}) => banner('busy', `Starting ${name}…`),
  'edit-failed': ({name, message}) => banner('bad', `The last edit of ${name} is not loaded.`, 'Mend it and save again.', message),
  'crashed': ({name, message}) => banner('bad', `${name} has crashed.`, 'It will be started again.', message),
  'unhealthy': ({name, message}) => banner('bad', `${name} is unhealthy:`, message),
  'standby': ({name, message}) => banner('warn', `${name} does not lead:`, message),
  'stopped': ({name, kind}) => kind === 'operator' && banner('warn', `${name} is stopped.`, 'Nothing reconciles its resources.'),
};

// banners say, above every page, why what it shows may not be what the user expects.
export function banners() {
  const last = run.heard ? `What you see is from ${clock(run.heard)}.` : '';
  if (run.link === 'ended') return banner('bad', 'The run has ended.', `${last} This page goes on with the next run, unless that prints another address.`);
  if (run.link === 'silent') return banner('bad', 'The run does not answer.', `If it is suspended, as by Ctrl-Z, resume it with "fg". ${last}`);
  if (run.status.phase === 'ending') return banner('warn', 'The run is ending.');
  return run.status.resources.map(resource => byState[resource.state]?.(resource));
}

// runBadge is the state of the whole run. A run is ready for a script even when resources have been stopped, which is not what a person asks.
export function runBadge() {
  if (run.link === 'ended') return badge('Run has ended', 'bad');
  if (run.link === 'silent') return badge('Run does not answer', 'bad');
  const {phase, ready, resources} = run.status;
  if (phase !== 'up') return badge(`Run is ${phase}`, 'warn');
  if (!ready) return badge('Run is not ready', 'warn');
  const processes = resources.filter(resource => resource.controllable);
  if (processes.length && !processes.some(resource => resource.state === 'ready')) return badge('Nothing is running', 'warn');
  if (processes.some(resource => resource.state === 'stopped')) return badge('Run is partly stopped', 'warn');
  return openFindings().length ? badge('Run has findings', 'bad') : badge('Run is ready', 'good');
}
