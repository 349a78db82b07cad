package inbox

import "container/list"

// backlog is a partition's entries that are neither applied nor parked, in the log's order.
type backlog struct {
	unfinished list.List // of offsets
	end        int64     // follows the last entry that was added
}

func (b *backlog) add(e *entry) {
	e.place, b.end = b.unfinished.PushBack(e.offset), e.offset+1
}

// remove returns the offset that may now be committed: everything before it is finished.
func (b *backlog) remove(e *entry) int64 {
	b.unfinished.Remove(e.place)
	if first := b.unfinished.Front(); first != nil {
		offset, _ := first.Value.(int64)
		return offset
	}
	return b.end
}
