const token = new URLSearchParams(location.search).get('token');

// heard is when the run last answered. After a longer silence another program may have its port, and must not get the token.
let heard = Date.now();
const trustedSilence = 2000;

const hex = bytes => [...new Uint8Array(bytes)].map(byte => byte.toString(16).padStart(2, '0')).join('');

// demandProof succeeds if the program at the port has the token already.
async function demandProof(signal) {
  const challenge = crypto.randomUUID();
  const proof = await (await fetch(`/proof?challenge=${challenge}`, {signal})).text();
  const encode = text => new TextEncoder().encode(text);
  const key = await crypto.subtle.importKey('raw', encode(token), {name: 'HMAC', hash: 'SHA-256'}, false, ['sign']);
  if (proof !== hex(await crypto.subtle.sign('HMAC', key, encode(challenge)))) throw new TypeError('Another program has the port.');
}

async function send(url, options) {
  try {
    if (Date.now() - heard > trustedSilence) await demandProof(options.signal);
    const response = await fetch(url, {...options, headers: {Authorization: `Bearer ${token}`}});
    heard = response.status === 401 ? 0 : Date.now();
    return response;
  } catch (error) {
    if (error instanceof TypeError) heard = 0;
    throw error;
  }
}

// request takes a path below /api/, or one that starts with a slash. Its error has the answer's status, and says whether the object is gone.
export async function request(path, query = {}, options = {}) {
  const url = `${path.startsWith('/') ? '' : '/api/'}${path}?${new URLSearchParams(query)}`;
  const response = await send(url, options);
  if (response.ok) return response.json();
  const error = new Error((await response.text()).trim());
  throw Object.assign(error, {status: response.status, notFound: response.headers.get('Apphost-Reason') === 'NotFound'});
}

export const post = (path, query, body) => request(path, query, {method: 'POST', body: body && JSON.stringify(body)});

// poll repeats step until the signal aborts. It never overlaps two, and rests while the tab is hidden.
export async function poll(signal, interval, step, failed) {
  for (let first = true; !signal.aborted; first = false) {
    try {
      if (first || !document.hidden) await step();
    } catch (error) {
      if (!signal.aborted) failed(error);
    }
    await new Promise(resolve => setTimeout(resolve, interval));
  }
}

// unreachable tells a run that has gone from one that refused. Another run may have taken its port.
export const unreachable = error => error instanceof TypeError || error.status === 401;
