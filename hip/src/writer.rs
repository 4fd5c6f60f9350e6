//! Writes the little-endian fields that [`Reader`](crate::reader::Reader) reads.

#[derive(Default)]
pub(crate) struct Writer(pub(crate) Vec<u8>);

impl Writer {
    pub(crate) fn size(&mut self, size: usize) {
        self.0.extend((size as u64).to_le_bytes());
    }

    pub(crate) fn counted(&mut self, bytes: impl AsRef<[u8]>) {
        self.size(bytes.as_ref().len());
        self.0.extend(bytes.as_ref());
    }

    pub(crate) fn list<List: IntoIterator<IntoIter: ExactSizeIterator>>(
        &mut self,
        items: List,
        mut write: impl FnMut(&mut Self, List::Item),
    ) {
        let items = items.into_iter();
        self.size(items.len());
        items.for_each(|item| write(self, item));
    }

    /// A list of texts, each with another.
    pub(crate) fn pairs(&mut self, pairs: &std::collections::BTreeMap<String, String>) {
        self.list(pairs, |file, (first, second)| {
            file.counted(first);
            file.counted(second);
        });
    }

    /// No bytes stand for no hash.
    pub(crate) fn hash(&mut self, hash: Option<u128>) {
        self.counted(hash.map(u128::to_le_bytes).as_slice().as_flattened());
    }
}
