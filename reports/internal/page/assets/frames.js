// Loads porcupine's pages only as they come into sight: they are slow to lay out,
// and cannot measure their text while they are folded away.
'use strict';

const sight = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) {
      target.srcdoc = target.dataset.page;
      sight.unobserve(target);
    }
  }
}, { rootMargin: '300px' });

document.querySelectorAll('iframe[data-page]').forEach((frame) => sight.observe(frame));
