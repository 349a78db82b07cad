{{.}} {{amongTexts "$1"}}
