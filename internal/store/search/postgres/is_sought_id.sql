id COLLATE "C" = $1
