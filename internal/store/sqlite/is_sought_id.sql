id = $1
