package admin

import (
	"time"

	delayedstore "github.com/millrace/millrace/internal/store/delayed"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	runstore "github.com/millrace/millrace/internal/store/runs"
)

// This file says what each action loses or repeats, by the state of a row.

const (
	forGood       = " This cannot be undone."
	replayInstead = " To lose nothing, run `millrace outbox replay` on the producer instead."
	staysDone     = " What it has already done stays done."
	uncompensated = " What it has already done stays done, and no OnFailure compensates it."
	startsAgain   = "It starts again with fresh attempts, and repeats what it did after its last checkpoint, or all if it has none."
)

func skippingUnsent(e outboxstore.OutboxEntry) effect {
	if !e.ReplayedAt.IsZero() {
		return effect{"replayed event%s", "It was sent before, and only the repeat is called off. A consumer that waits for it goes on waiting."}
	}
	return effect{"unsent event%s", "It will never be sent, and the later events of its aggregate go on without it, so consumers will miss it. " +
		"If it is in flight now, it may still arrive." + forGood}
}

func cancellingDelayed(delayedstore.DelayedEntry) effect {
	return effect{"delayed event%s", "It will never be sent, so whatever waits for it, such as a deadline, will not happen. " +
		"It is deleted, and leaves no record." + forGood}
}

func retryingParked(e inboxstore.ParkedEntry) effect {
	switch e.Hold {
	case inboxstore.HeldByGap:
		return effect{"waiting event%s", "This accepts the gap. The waiting events apply without the missing ones, " +
			"which are set aside as late if they still come." + replayInstead}
	case inboxstore.HeldAsLate:
		return effect{"late event%s", "This applies a late event out of order, after later events of its key. It may overwrite what they wrote."}
	}
	return effect{}
}

func skippingParked(e inboxstore.ParkedEntry) effect {
	switch {
	case beginsAtGap(e):
		return effect{"waiting event%s", "This accepts the gap, and gives up on this event too. This consumer will never apply it, " +
			"and will go on without the missing ones." + forGood + replayInstead}
	case e.Hold == inboxstore.HeldAsLate:
		return effect{"late event%s", "This consumer will never apply it. Later events of its key have gone ahead already." + forGood}
	}
	return effect{"parked event%s", "This consumer will never apply it, and will go on with the events that queue behind it. " +
		"Other consumers are not affected." + forGood}
}

// A failing run is waiting and running by turns. It has one effect, or a group of them could never be confirmed.
func retryingRun(e runstore.RunEntry) effect {
	var early string
	if e.DueAt.After(time.Now()) {
		early = " It starts now, and no longer waits until it is due."
	}
	switch {
	case isCompensated(e):
		return effect{"compensated run%s", "It stays as it is, because OnFailure has undone its work."}
	case e.OwesHook:
		return effect{"failed run%s whose compensation is still owed", "OnFailure is called off, unless the run fails again. " + startsAgain}
	case e.State == runstore.Failed:
		return effect{"failed run%s", startsAgain}
	case e.State == runstore.Cancelled:
		return effect{"cancelled run%s", "This undoes the cancellation. " + startsAgain + early}
	case e.KeepsFailing:
		return effect{"failing run%s", "It uses its next attempt now, and fails for good if that is its last and fails too."}
	}
	return effect{"waiting run%s", "It starts as soon as a worker is free, and no longer waits until it is due."}
}

func cancellingRun(e runstore.RunEntry) effect {
	switch {
	case isCompensated(e):
		return effect{"compensated run%s", "It is written off. OnFailure has already undone its work."}
	case e.OwesHook:
		return effect{"failed run%s whose compensation is still owed",
			"The compensation is called off: OnFailure will not undo its work, so you must do that by hand."}
	case e.State == runstore.Failed:
		return effect{"failed run%s", "It is written off." + staysDone}
	case e.KeepsFailing:
		return effect{"failing run%s", "It is not tried again, and an attempt that is under way is interrupted." + uncompensated}
	case e.State == "running":
		return effect{"running run%s", "It is interrupted." + uncompensated}
	}
	return effect{"waiting run%s", "It will not start." + uncompensated}
}
