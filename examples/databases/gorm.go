package databases

import (
	"context"

	"gorm.io/gorm"

	"github.com/millrace/millrace"
)

// Within returns a GORM session whose statements run in tx, be it a command's or a handler's.
func Within(ctx context.Context, db *gorm.DB, tx *millrace.Tx) *gorm.DB {
	session := db.Session(&gorm.Session{Context: ctx, SkipDefaultTransaction: true})
	session.Statement.ConnPool = tx
	return session
}

// OpenWithGORM runs GORM inside a command.
func OpenWithGORM(ctx context.Context, db *gorm.DB, client *millrace.Client, loan Loan) error {
	return client.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		if err := Within(ctx, db, tx).Create(&loan).Error; err != nil {
			return err
		}
		return loanOpened.Publish(ctx, tx, loan.ID, loan)
	})
}
