package calculator

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/google/uuid"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/handlers/events"
	"github.com/millrace/millrace/internal/handlers/money"
	"github.com/millrace/millrace/internal/handlers/web"
)

type receipt struct {
	ID string `json:"id"`
}

func (s service) postApplication(w http.ResponseWriter, r *http.Request) error {
	in, err := web.Body(w, r)
	if err != nil {
		return err
	}
	id := uuid.NewString()
	application := events.ApplicationSubmitted{
		Fact:          events.Now(id),
		Applicant:     web.Text(in, "applicant", parseName),
		Loan:          readLoan(in),
		PropertyValue: web.Number(in, "property_value", money.ParseAmount),
		MonthlyIncome: web.Number(in, "monthly_income", money.ParseAmount),
		Rate:          web.OptionalNumber(in, "rate", money.ParsePercent),
	}
	if err := in.Err(); err != nil {
		return err
	}

	location := "/api/applications/" + id
	err = s.client.Command(r.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		return s.submit(ctx, tx, application)
	})
	if errors.Is(err, millrace.ErrCommitUnknown) {
		return errors.Join(err, &web.RequestError{
			Status:  http.StatusServiceUnavailable,
			Message: "the application may have been stored: look at " + location + " before you send it again",
		})
	} else if err != nil {
		return err
	}
	w.Header().Set("Location", location)
	return web.Answer(w, http.StatusCreated, receipt{ID: id})
}

// submit stores the application and its event in one transaction: both exist, or neither.
// The rate, if there is one, is kept with the event on the timeline.
func (s service) submit(ctx context.Context, tx *millrace.Tx, a events.ApplicationSubmitted) error {
	_, err := tx.ExecContext(ctx, `
		INSERT INTO applications (id, applicant, amount, property_value, monthly_income, years)
		VALUES ($1, $2, $3, $4, $5, $6)`,
		a.ApplicationID, a.Applicant, a.Amount.String(), a.PropertyValue.String(), a.MonthlyIncome.String(), a.Years)
	if err != nil {
		return fmt.Errorf("store the application: %w", err)
	}
	if err := record(ctx, tx, a); err != nil {
		return err
	}
	return s.bus.Publish(ctx, a)
}
