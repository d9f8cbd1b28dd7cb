// Makes each command's Copy button work. Where the browser refuses, the command is left selected.
'use strict';

async function copy(element) {
  getSelection().selectAllChildren(element);
  try {
    await navigator.clipboard.writeText(element.textContent);
    return 'Copied';
  } catch (refused) {
    return 'Selected';
  }
}

for (const button of document.querySelectorAll('.copy')) {
  button.addEventListener('click', () => copy(button.previousElementSibling).then((outcome) => button.replaceChildren(outcome)));
}
