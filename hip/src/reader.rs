//! Reads little-endian fields from bytes that may end anywhere.

/// The bytes that are still to be read. Each method gives `None` if too few are left.
pub(crate) struct Reader<'a>(pub(crate) &'a [u8]);

impl<'a> Reader<'a> {
    pub(crate) fn take(&mut self, len: usize) -> Option<&'a [u8]> {
        self.0.split_off(..len)
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    /// A size or an offset of 64 bits.
    pub(crate) fn size(&mut self) -> Option<usize> {
        u64::from_le_bytes(self.array()?).try_into().ok()
    }

    /// A size, and that many bytes.
    pub(crate) fn counted(&mut self) -> Option<&'a [u8]> {
        let len = self.size()?;
        self.take(len)
    }

    pub(crate) fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.counted()?).ok()
    }

    /// A list of texts, each with another.
    pub(crate) fn pairs(&mut self) -> Option<std::collections::BTreeMap<String, String>> {
        self.list(|file| Some((file.text()?.into(), file.text()?.into())))
    }

    /// A count, and that many items.
    pub(crate) fn list<T, List: FromIterator<T>>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<List> {
        (0..self.size()?).map(|_| item(self)).collect()
    }
}
