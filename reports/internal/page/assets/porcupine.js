// Runs inside porcupine's page, after it has been drawn. porcupine numbers its rows, and scrolls their
// labels away with the rest, so this puts their names in a column that stays in sight.
/* global rowNames */
'use strict';

const drawing = document.querySelector('#canvas svg');
const labels = [...drawing.firstChild.querySelectorAll('text')];
const column = document.body.appendChild(document.createElement('div'));
column.id = 'rows';
labels.forEach((label, i) => {
  const name = column.appendChild(document.createElement('div'));
  name.textContent = rowNames[i] || label.textContent;
  name.title = name.textContent;
});
drawing.style.marginLeft = `${column.offsetWidth - Number(labels[0].getAttribute('x')) - 8}px`;
labels.forEach((label) => label.remove());

// The report explains the legend, which is too wide for a phone. Its link stays.
const link = document.getElementById('jump-link');
link.parentNode.removeAttribute('viewBox');
link.parentNode.replaceChildren(link);
link.setAttribute('x', 0);

const invalid = document.querySelector('.linearization-invalid.linearization-point');
if (invalid) {
  scrollTo(invalid.getBoundingClientRect().left - innerWidth * 0.7, 0);
}
parent.postMessage(drawing.height.baseVal.value, '*');
