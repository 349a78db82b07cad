-- name: CreateLoan :exec
INSERT INTO loans (id, cents) VALUES ($1, $2);

-- name: CreateInstalments :copyfrom
INSERT INTO instalments (loan_id, month, cents) VALUES ($1, $2, $3);

-- name: Book :batchexec
INSERT INTO entries (loan_id, account, cents) VALUES ($1, $2, $3);

-- name: CloseLoan :one
UPDATE loans SET closed = true WHERE id = $1 AND NOT closed RETURNING id;

-- name: CancelInstalments :exec
UPDATE instalments SET cancelled = true WHERE loan_id = $1;
