"use strict";
// sphinx-copybutton knows neither of our tags, so it takes its English words. These are its variables.

iconCopy = iconCopy.replace(messages.en.copy_to_clipboard, WORDS.copy_button.copy_to_clipboard);
iconCheck = iconCheck.replace(messages.en.copy_success, WORDS.copy_button.copy_success);
messages.en = WORDS.copy_button;
