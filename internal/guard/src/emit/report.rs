//! The code that runs after a bad access: it finds which access that was, writes the record, and ends the thread.

use launch_ptx::ir::Space;

use super::ahead::Ahead;
use super::bounds::Measured;
use super::writer::{Carried, Locator, Value, Writer, axis_name};
use crate::plan::CheckId;
use crate::plan::placement::Group;
use crate::plan::ranges::Predicates;
use crate::record::{CLAIMED, COMPLETE, Entry};
use crate::region::address_bits;
use crate::table::{SLOTS, TRAPS, Word};

/// The registers in which a thread gathers its record, with their bits. Cold code counts towards the kernel's
/// registers too, so each is as narrow as it can be. The upper half of its word in the record stays 0.
pub(super) const GATHERED: [(Entry, &str, u8); 7] = [
    (Entry::Site, "%bad_site", 32),
    (Entry::Address, "%bad_address", 64),
    (Entry::Size, "%bad_size", 32),
    (Entry::Aligned, "%bad_aligned", 32),
    (Entry::Region, "%bad_region", 32),
    (Entry::Start, "%bad_start", 64),
    (Entry::Bytes, "%bad_bytes", 64),
];

/// A thread in a loop that may wait looks at its launch's claim once in this many iterations.
const POLL_INTERVAL: u32 = 256;

/// A load that was made only if its test held.
pub(super) struct Tested {
    pub(super) check: CheckId,
    pub(super) measured: Measured,
    pub(super) test: Value,
}

impl Writer<'_> {
    /// Branches to cold code unless `test` holds. That code reports the first bad access among those `behind` and those
    /// of `group`. If the test has ignored `predicates` there may be none, and the thread then goes on.
    pub(super) fn branch_unless(&mut self, test: &Value, group: &Group, behind: &[Tested], predicates: Predicates) {
        let (plan, label) = (self.plan, self.new_label());
        put!(self, "@!{test} bra {label};");
        let resume = (predicates == Predicates::Ignored).then(|| self.new_label());
        resume.iter().for_each(|resume| self.put_label(resume));
        self.in_cold(|writer| {
            writer.put_label(&label);
            // After an exact test, the last access needs none of its own.
            let mut left = behind.len() + group.ahead.len() + usize::from(resume.is_some());
            for Tested { check, measured, test } in behind {
                left -= 1;
                writer.report_unless(*check, measured, (left > 0).then_some(test));
            }
            let mut copies = Ahead::at(group.at);
            for &check in &group.ahead {
                left -= 1;
                let measured = writer.measure(&mut copies, &plan.checks[check]);
                let test = (left > 0).then(|| writer.test_one(&mut copies, &plan.checks[check], &measured));
                writer.report_unless(check, &measured, test.as_ref());
            }
            resume.iter().for_each(|resume| put!(writer, "bra {resume};"));
        });
    }

    /// Reports the access of `id`, unless there is a `test` and it holds.
    fn report_unless(&mut self, id: CheckId, measured: &Measured, test: Option<&Value>) {
        let check = &self.plan.checks[id];
        let bits = address_bits(check.access.space);
        let (address, aligned) = (self.resized(measured.address.clone(), bits, 64), &measured.aligned);
        put!(self, "mov.u32 %bad_site, {id};");
        put!(self, "mov.u64 %bad_address, {address};");
        let size = op!(self, 64, "min.u64", measured.size, u32::MAX);
        put!(self, "cvt.u32.u64 %bad_size, {size};");
        put!(self, "mov.u32 %bad_aligned, {aligned};");
        let locator =
            Locator { is_generic: check.access.space == Space::Generic, bits, regions: check.regions.clone() };
        let label = self.locators.get(&locator).cloned().unwrap_or_else(|| self.new_label());
        self.locators.insert(locator, label.clone());
        match test {
            Some(test) => put!(self, "@!{test} bra {label};"),
            None => put!(self, "bra {label};"),
        }
    }

    /// Writes the code that all reports of the function share.
    pub(super) fn finish_reports(&mut self) {
        if self.locators.is_empty() {
            return;
        }
        for (locator, label) in self.locators.clone() {
            self.put_label(&label);
            self.locate(&locator);
            put!(self, "bra $report;");
        }
        self.put_label(&Value::of("$report"));
        self.write_record();
    }

    /// Gathers the region whose bytes are nearest to the bad address.
    fn locate(&mut self, locator: &Locator) {
        put!(self, "mov.u32 %bad_region, -1;");
        put!(self, "mov.u64 %bad_start, 0;");
        put!(self, "mov.u64 %bad_bytes, 0;");
        let nearest = op!(self, 64, "mov.u64", i64::MAX);
        for &region in &locator.regions {
            let is_generic = locator.is_generic && self.plan.regions.all[region].space != Space::Global;
            let (start, bytes) =
                (self.carried(Carried::Start { region, is_generic }), self.carried(Carried::Bytes(region)));
            let mut is_nearer = String::new();
            if locator.regions.len() > 1 {
                let mut offset = op!(self, 64, "sub.s64", "%bad_address", start);
                if locator.bits == 32 {
                    offset = op!(self, 64, "cvt.s64.s32", offset);
                }
                // The distance is negative inside the region. At a tie, the region that ends there is chosen.
                let (past_end, before_start) =
                    (op!(self, 64, "sub.s64", offset, bytes), op!(self, 64, "neg.s64", offset));
                let before_start = op!(self, 64, "sub.s64", before_start, 1);
                let distance = op!(self, 64, "max.s64", past_end, before_start);
                is_nearer = format!("@{} ", op!(self, 1, "setp.lt.s64", distance, nearest));
                put!(self, "{is_nearer}mov.u64 {nearest}, {distance};");
            }
            put!(self, "{is_nearer}mov.u32 %bad_region, {region};");
            put!(self, "{is_nearer}mov.u64 %bad_start, {start};");
            put!(self, "{is_nearer}mov.u64 %bad_bytes, {bytes};");
        }
    }

    /// The address of the word in which the launch with this `id` notes that it has made a bad access.
    fn claim(&mut self, id: &Value) -> Value {
        let (slot, claims) = (op!(self, 64, "and.b64", id, SLOTS - 1), op!(self, 64, "mov.u64", "guard_claims"));
        op!(self, 64, "mad.lo.s64", slot, 8, claims)
    }

    /// The record is in host memory, which is slow to reach. So the threads of a launch first agree on one of them, by
    /// their claim in the GPU's memory. That thread then competes for the record with other launches, which share it
    /// only if they all trap. A thread that traps waits until the record is complete, since a trap ends its writer too.
    fn write_record(&mut self) {
        let (id, record) = (self.header_word(Word::Id), self.header_word(Word::Record));
        let claim = self.claim(&id);
        let before = op!(self, 64, "atom.global.exch.b64", format!("[{claim}]"), id);
        let is_late = op!(self, 1, "setp.eq.u64", before, id);
        put!(self, "@{is_late} exit;");

        let (state, written) =
            (op!(self, 64, "atom.global.cas.b64", format!("[{record}]"), 0, CLAIMED), self.new_label());
        let is_taken = op!(self, 1, "setp.ne.u64", state, 0);
        put!(self, "@{is_taken} bra {written};");
        let store = |writer: &mut Self, at: usize, value: &Value, bits: u8| {
            put!(writer, "st.volatile.global.u{bits} [{record}+{}], {value};", 8 * at)
        };
        GATHERED.iter().for_each(|&(entry, register, bits)| store(self, entry as usize, &Value::of(register), bits));
        let tag = self.header_word(Word::Tag);
        store(self, Entry::Tag as usize, &tag, 64);
        for at in 0..6 {
            let index = op!(self, 32, "mov.u32", format!("{}.{}", ["%tid", "%ctaid"][at / 3], axis_name(at % 3)));
            store(self, Entry::Position as usize + at, &index, 32);
        }
        put!(self, "membar.sys;");
        store(self, Entry::State as usize, &Value::of(COMPLETE), 64);
        put!(self, "membar.sys;");

        self.put_label(&written);
        if !self.plan.always_traps {
            let traps = op!(self, 64, "and.b64", id, TRAPS);
            let leaves = op!(self, 1, "setp.eq.u64", traps, 0);
            put!(self, "@{leaves} exit;");
        }
        let wait = self.new_label();
        self.put_label(&wait);
        let state = op!(self, 64, "ld.volatile.global.u64", format!("[{record}]"));
        let is_pending = op!(self, 1, "setp.eq.u64", state, CLAIMED);
        put!(self, "@{is_pending} bra {wait};");
        put!(self, "trap;");
    }

    /// Now and then, leaves if another thread of the launch has made a bad access.
    pub(super) fn poll(&mut self) {
        put!(self, "add.u32 %polls, %polls, 1;");
        let phase = op!(self, 32, "and.b32", "%polls", POLL_INTERVAL - 1);
        let (is_due, id) = (op!(self, 1, "setp.eq.u32", phase, 0), self.header_word(Word::Id));
        let (claim, claimed) = (self.claim(&id), op!(self, 64, "mov.u64", 0));
        put!(self, "@{is_due} ld.volatile.global.u64 {claimed}, [{claim}];");
        let is_over = op!(self, 1, "setp.eq.u64", claimed, id);
        put!(self, "@{is_over} exit;");
    }
}
