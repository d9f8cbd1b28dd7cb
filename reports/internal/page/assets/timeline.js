// Keeps the timeline's view, and changes it on the reader's input. The view lives
// in the address too, as #case=0&path=/lock&from=3.1&to=5&t=4.2&event=1234.
/* global drawTimeline, drawLegend, moment, GUTTER */
'use strict';

const MIN_SPAN = 0.0002;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId('timeline-data').textContent);
const frame = byId('timeline');
const tip = byId('tip');
const view = { case: 0, path: data.paths[0], from: 0, to: data.end, cursor: null, event: null };

function redraw() {
  const hadFocus = frame.contains(document.activeElement);
  const { svg, drawn } = drawTimeline(data, view, Math.max(frame.clientWidth, 2 * GUTTER));
  frame.replaceChildren(svg);
  byId('legend').replaceChildren(...drawLegend(data, drawn));
  byId('case').value = view.case;
  byId('path').value = view.path;
  Object.assign(frame.dataset, { from: view.from, to: view.to });
  tip.hidden = true;
  if (hadFocus) {
    frame.focus({ preventScroll: true });
  }
}

let saving;

// change shows the view, and puts it in the address once the reader's hand rests:
// browsers limit how often that may be rewritten.
function change() {
  redraw();
  clearTimeout(saving);
  saving = setTimeout(() => {
    const address = { case: view.case, path: view.path || '', from: view.from.toFixed(6), to: view.to.toFixed(6) };
    if (view.cursor !== null) {
      address.t = view.cursor.toFixed(6);
    }
    history.replaceState(null, '', `#${new URLSearchParams(address)}`);
  }, 150);
}

// setRange keeps the view from shrinking to nothing or drifting away from the trial.
function setRange(from, to) {
  const slack = (data.end - data.start) / 5;
  const span = Math.min(Math.max(to - from, MIN_SPAN), data.end - data.start + 2 * slack);
  view.from = Math.min(Math.max(from, data.start - slack), data.end + slack - span);
  view.to = view.from + span;
}

function showWhole() {
  setRange(data.end > 0 ? -data.end / 100 : data.start, data.end);
}

function openCase(index) {
  const focus = data.cases[index];
  Object.assign(view, { case: focus ? index : 0, cursor: null, event: null });
  if (focus) {
    view.path = focus.path || view.path;
    setRange(focus.from, focus.to);
  }
}

function zoom(factor, around) {
  const middle = (view.from + view.to) / 2;
  const anchors = [around, view.cursor, (data.cases[view.case] || {}).t, middle];
  const anchor = anchors.find((t) => typeof t === 'number' && t >= view.from && t <= view.to);
  const scale = Math.max(factor, MIN_SPAN / (view.to - view.from));
  setRange(anchor - (anchor - view.from) * scale, anchor + (view.to - anchor) * scale);
}

function pan(share) {
  const by = (view.to - view.from) * share;
  setRange(view.from + by, view.to + by);
}

function goTo(t) {
  view.cursor = t;
  if (t < view.from || t > view.to) {
    pan((t - (view.from + view.to) / 2) / (view.to - view.from));
  }
}

function followAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const number = (name) => parseFloat(address.get(name));
  if (address.has('case')) {
    openCase(number('case'));
  }
  if (data.paths.includes(address.get('path'))) {
    view.path = address.get('path');
  }
  if (number('to') > number('from')) {
    setRange(number('from'), number('to'));
  }
  const event = [...data.cases.flatMap((focus) => focus.proof), ...data.events].find(({ n }) => n === number('event'));
  const t = event ? event.t : number('t');
  view.event = event ? event.n : null;
  if (Number.isFinite(t)) {
    goTo(t);
  }
  redraw();
  if (Number.isFinite(t) || address.has('from')) {
    byId('timeline-section').scrollIntoView();
    frame.focus({ preventScroll: true });
  }
}

function showTip(text, x, y) {
  tip.textContent = text;
  tip.hidden = false;
  tip.style.left = '0';
  tip.style.left = `${Math.max(0, Math.min(x + 12, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${y + 16 + tip.offsetHeight > innerHeight ? y - tip.offsetHeight - 24 : y + 16}px`;
}

function explainAt(element, x, y) {
  const explained = element.closest('#timeline g[aria-label]');
  if (explained) {
    showTip(explained.getAttribute('aria-label'), x, y);
  } else {
    tip.hidden = true;
  }
}

// stepEvent moves the cursor to the next or the previous event on the path, and explains it.
function stepEvent(direction) {
  const events = data.events.filter(({ path }) => !path || path === view.path);
  const current = events.findIndex(({ n }) => n === view.event);
  const now = view.cursor === null ? view.from : view.cursor;
  const event = current >= 0 ? events[current + direction] :
    (direction > 0 ? events : events.reverse()).find(({ t }) => (t - now) * direction >= 0);
  if (event) {
    view.event = event.n;
    goTo(event.t);
    change();
    const box = frame.getBoundingClientRect();
    showTip(`Event ${event.n} at ${moment(event.t)}\n${event.text}`, box.left + GUTTER, Math.max(box.top, 0) + 24);
  }
}

const plotWidth = () => frame.clientWidth - GUTTER;
const timeAt = (x) => view.from + ((x - frame.getBoundingClientRect().left - GUTTER) / plotWidth()) * (view.to - view.from);

function on(target, type, action) {
  target.addEventListener(type, (event) => {
    action(event);
    change();
  });
}

on(byId('zoom-in'), 'click', () => zoom(0.5));
on(byId('zoom-out'), 'click', () => zoom(2));
on(byId('whole'), 'click', showWhole);
on(byId('back'), 'click', () => openCase(view.case));
on(byId('case'), 'change', (event) => openCase(Number(event.target.value)));
on(byId('path'), 'change', (event) => Object.assign(view, { path: event.target.value }));

const keys = {
  ArrowLeft: () => pan(-0.2),
  ArrowRight: () => pan(0.2),
  '+': () => zoom(0.5),
  '=': () => zoom(0.5),
  '-': () => zoom(2),
  0: showWhole,
  Escape: () => Object.assign(view, { cursor: null, event: null }),
};

frame.addEventListener('keydown', (event) => {
  if (event.key === '[' || event.key === ']') {
    stepEvent(event.key === ']' ? 1 : -1);
  } else if (keys[event.key] && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    keys[event.key]();
    change();
  }
});

frame.addEventListener('wheel', (event) => {
  if (event.ctrlKey || event.metaKey) {
    zoom(Math.exp(Math.max(-0.5, Math.min(0.5, event.deltaY / 100))), timeAt(event.clientX));
  } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
    pan(event.deltaX / plotWidth());
  } else {
    return; // the page scrolls
  }
  event.preventDefault();
  change();
}, { passive: false });

let drag = null;

frame.addEventListener('pointerdown', (event) => {
  if (event.button === 0) {
    drag = { x: event.clientX, moved: false };
    frame.setPointerCapture(event.pointerId);
  }
});

frame.addEventListener('pointermove', (event) => {
  if (!drag) {
    explainAt(event.target, event.clientX, event.clientY);
  } else if (drag.moved || Math.abs(event.clientX - drag.x) > 3) {
    pan((drag.x - event.clientX) / plotWidth());
    drag = { x: event.clientX, moved: true };
    change();
  }
});

frame.addEventListener('pointerup', (event) => {
  if (drag && !drag.moved && timeAt(event.clientX) >= view.from) {
    Object.assign(view, { cursor: timeAt(event.clientX), event: null });
    change();
    // A finger cannot hover.
    explainAt(document.elementFromPoint(event.clientX, event.clientY), event.clientX, event.clientY);
  }
});

frame.addEventListener('lostpointercapture', () => {
  drag = null;
});

frame.addEventListener('focusin', (event) => {
  const box = event.target.getBoundingClientRect();
  explainAt(event.target, box.left, box.bottom - 10);
});

for (const type of ['pointerleave', 'focusout']) {
  frame.addEventListener(type, (event) => {
    tip.hidden = tip.hidden || event.pointerType !== 'touch';
  });
}

// A link to the address that is already there changes nothing, and is followed all the same.
document.addEventListener('click', (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (link) {
    clearTimeout(saving);
    if (link.hash === location.hash) {
      followAddress();
    }
  }
});
addEventListener('hashchange', followAddress);
addEventListener('resize', redraw);

openCase(0);
if (!data.cases.some((focus) => !focus.exposure)) {
  showWhole();
}
followAddress();
