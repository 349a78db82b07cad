package millrace

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/runs"
	runstore "github.com/millrace/millrace/internal/store/runs"
)

// ScheduleOption changes one schedule.
type ScheduleOption func(*scheduleOptions)

type scheduleOptions struct {
	zone       *time.Location
	skipMissed bool
	job        []JobOption
}

// ScheduleZone reads the spec in zone instead of UTC.
func ScheduleZone(zone *time.Location) ScheduleOption {
	return func(o *scheduleOptions) { o.zone = zone }
}

// ScheduleSkipMissed drops a tick that is over a minute late, or so late that the next is due.
func ScheduleSkipMissed() ScheduleOption { return func(o *scheduleOptions) { o.skipMissed = true } }

// ScheduleRuns changes how each tick is worked. By default it has one attempt and one hour.
func ScheduleRuns(opts ...JobOption) ScheduleOption {
	return func(o *scheduleOptions) { o.job = append(o.job, opts...) }
}

// Schedule has Run call fn at each tick of spec, once across all replicas and outside any
// transaction. spec is five-field cron, which may start with "TZ=Europe/Oslo", a descriptor
// such as "@daily", or "@every 90s". Ticks that pass during downtime, or while the last is
// still running, become one.
//
// Cron is read as by a Kubernetes CronJob: if both day fields are restricted, either is enough. But
// the days of the week run to 7, which is Sunday again, so "1/2" includes Sunday. A schedule that
// is removed keeps its row in millrace_schedules, and catches up once if it comes back.
//
// A daily 02:30 fires once on both daylight-saving days, in spring at 03:30. If two builds give one schedule
// different times, the one that started last decides. After a rollback, the older times return after runs.lease.
func (c *Client) Schedule(name, spec string, fn func(context.Context) error, opts ...ScheduleOption) error {
	o := scheduleOptions{job: []JobOption{JobAttempts(1), JobConcurrency(1), JobTimeout(time.Hour)}}
	for _, opt := range opts {
		opt(&o)
	}
	return c.register(fmt.Sprintf("the schedule %q", name), func() error {
		if fn == nil {
			return errNilFunction
		}
		timetable, err := runs.ParseTimetable(spec, o.zone)
		if err = errors.Join(checkName("name", name), err); err != nil {
			return err
		}
		err = addKind(c, runstore.ScheduleKindPrefix+name, o.job, func(ctx context.Context, _ time.Time, _ *runs.Claim) error { return fn(ctx) })
		if err == nil {
			c.engine.Schedules = append(c.engine.Schedules, &runs.Schedule{Name: name, Timetable: timetable, SkipMissed: o.skipMissed})
		}
		return err
	})
}
