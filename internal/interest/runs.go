package interest

// These functions take lists of runs that are in order, and do not overlap.

// Covers reports whether a bucket is in one of the runs.
func Covers(runs []Run, b Bucket) bool {
	lo, hi := 0, len(runs)
	for lo < hi {
		if mid := (lo + hi) / 2; runs[mid].End <= b {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo < len(runs) && runs[lo].First <= b
}

// AppendCommon appends the buckets that are in both lists.
func AppendCommon(dst, a, b []Run) []Run {
	for len(a) > 0 && len(b) > 0 {
		if r := (Run{max(a[0].First, b[0].First), min(a[0].End, b[0].End)}); r.First < r.End {
			dst = append(dst, r)
		}
		if a[0].End < b[0].End {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return dst
}

// AppendExcept appends the buckets of the runs that are not in a part of them. Each run of the part lies within one of the runs.
func AppendExcept(dst, runs, part []Run) []Run {
	for _, r := range runs {
		for ; len(part) > 0 && part[0].First < r.End; part = part[1:] {
			if r.First < part[0].First {
				dst = append(dst, Run{r.First, part[0].First})
			}
			r.First = part[0].End
		}
		if r.First < r.End {
			dst = append(dst, r)
		}
	}
	return dst
}
