{{amongTexts "$1"}}
