// Makes each command's Copy button work.
'use strict';

for (const button of document.querySelectorAll('.copy')) {
  button.addEventListener('click', async () => {
    const command = button.previousElementSibling;
    getSelection().selectAllChildren(command);
    try {
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = 'Copied';
    } catch (refused) {
      button.textContent = 'Selected';
    }
  });
}
