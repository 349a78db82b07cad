package databases

import (
	"context"
	"database/sql"
	"errors"

	"gorm.io/gorm"

	"github.com/millrace/millrace"
)

// OpenInGORMTransaction publishes from a transaction that GORM begins and commits.
func OpenInGORMTransaction(ctx context.Context, db *gorm.DB, client *millrace.Client, loan Loan) error {
	return db.WithContext(ctx).Transaction(func(db *gorm.DB) error {
		tx, ok := db.Statement.ConnPool.(*sql.Tx)
		if !ok {
			return errors.New("GORM's PrepareStmt or a plugin hides the *sql.Tx")
		}
		if err := loanOpened.Publish(ctx, client.Bind(tx), loan.ID, loan); err != nil {
			return err
		}
		return db.Create(&loan).Error
	})
}
