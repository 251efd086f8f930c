package login

// Settle finishes the jobs that are running, so that a test's made-up time does not outrun them.
func (s *Service) Settle() {
	for s.jobs > 0 {
		(<-s.results)()
	}
}

// BlockHashers keeps every password waiting until release is called.
func (s *Service) BlockHashers() (release func()) {
	for range cap(s.hashers) {
		s.hashers <- struct{}{}
	}
	return func() {
		for range cap(s.hashers) {
			<-s.hashers
		}
	}
}

// AwaitJob waits for a job that is running, and returns its end without running that. A test that holds
// such ends back passes their number. It returns nil if no other job is left.
func (s *Service) AwaitJob(heldBack int) (finish func()) {
	if s.jobs == heldBack {
		return nil
	}
	return <-s.results
}
