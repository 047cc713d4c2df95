const token = new URLSearchParams(location.search).get('token');

// request takes a path below /api/, or one that starts with a slash. Its error has the answer's status, and says whether the object is gone.
export async function request(path, query = {}, options = {}) {
  const url = `${path.startsWith('/') ? '' : '/api/'}${path}?${new URLSearchParams(query)}`;
  const response = await fetch(url, {...options, headers: {Authorization: `Bearer ${token}`}});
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
