// Narrows the index's table of trials to those that match every filter.
'use strict';

const form = document.getElementById('filters');
const rows = [...document.querySelectorAll('#trials tbody tr')];

function matches(row, name, wanted) {
  if (name === 'text') {
    return row.textContent.toLowerCase().includes(wanted.toLowerCase());
  }
  return row.dataset[name].split('\n').includes(wanted);
}

function applyFilters() {
  const filters = [...new FormData(form)].filter(([, wanted]) => wanted !== '');
  for (const row of rows) {
    row.hidden = !filters.every(([name, wanted]) => matches(row, name, wanted));
  }
  document.getElementById('shown').textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length} shown`;
}

form.addEventListener('input', applyFilters);
form.addEventListener('submit', (event) => event.preventDefault());
applyFilters();
