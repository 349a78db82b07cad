seq {{among "$5"}}
