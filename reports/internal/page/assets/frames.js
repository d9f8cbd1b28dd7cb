// Loads porcupine's pages as they are unfolded, since they cannot measure their text while they are
// hidden. Each then tells the height of its drawing.
'use strict';

// The room for porcupine's link and scroll bar, and the least in which its tooltips fit.
const FRAME_MARGIN = 50;
const LEAST_FRAME_HEIGHT = 240;

for (const inner of document.querySelectorAll('iframe[data-page]')) {
  const fold = inner.closest('details');
  const load = () => {
    if (fold.open && !inner.srcdoc) {
      inner.srcdoc = inner.dataset.page;
    }
  };
  fold.addEventListener('toggle', load);
  load();
  addEventListener('message', ({ source, data: height }) => {
    if (source === inner.contentWindow) {
      inner.style.height = `${Math.max(LEAST_FRAME_HEIGHT, height + FRAME_MARGIN)}px`;
    }
  });
}
