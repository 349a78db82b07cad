module github.com/millrace/millrace/examples

go 1.26.8

require github.com/millrace/millrace v0.0.0

replace github.com/millrace/millrace => ../
