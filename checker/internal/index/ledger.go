package index

func (b *builder) buildLedger() {}
