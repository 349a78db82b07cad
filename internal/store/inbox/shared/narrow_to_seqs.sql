seq {{among "$7"}}
