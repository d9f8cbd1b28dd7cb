// Runs inside porcupine's page, and scrolls it to where the order breaks down.
'use strict';

const invalid = document.querySelector('.linearization-invalid.linearization-point');
if (invalid) {
  scrollTo(invalid.getBoundingClientRect().left - innerWidth * 0.6, 0);
}
