//! What a storage that wraps another passes on unchanged.

/// The methods of `UnprotectedStorage<$value>` that go straight to `self.inner`.
macro_rules! pass_to_inner {
    ($value:ty, $inner:ty) => {
        const MAY_SLICE: bool = false;

        #[inline]
        unsafe fn get(&self, id: Index) -> &$value {
            // SAFETY: the inner storage holds the same indices.
            unsafe { self.inner.get(id) }
        }

        #[inline(always)]
        unsafe fn begin_word(&self, view: &mut View, word: usize) {
            // SAFETY: the view holds the inner storage's pointers.
            unsafe { self.inner.begin_word(view, word) }
        }

        #[inline(always)]
        unsafe fn span(&self, view: &mut View, span: crate::walk::Span) -> bool {
            // SAFETY: the view holds the inner storage's pointers.
            unsafe { self.inner.span(view, span) }
        }

        #[inline(always)]
        unsafe fn get_at(&self, view: &View, at: At) -> &$value {
            // SAFETY: the view holds the inner storage's pointers.
            unsafe { self.inner.get_at(view, at) }
        }

        unsafe fn remove_disabled(&mut self, id: Index, hook: Hook) -> $value {
            // SAFETY: the inner storage holds the same indices.
            unsafe { self.inner.remove_disabled(id, hook) }
        }

        #[inline(always)]
        fn is_untidy(&self, hook: Hook) -> bool {
            self.inner.is_untidy(hook)
        }

        fn tidy(&mut self, hook: Hook) {
            self.inner.tidy(hook);
        }

        #[inline(always)]
        fn promise(&mut self, word: usize, hook: Hook) {
            self.inner.promise(word, hook);
        }

        fn reserve(&mut self, count: usize, end: usize, hook: Hook) {
            self.inner.reserve(count, end, hook);
        }
    };
}
pub(crate) use pass_to_inner;
