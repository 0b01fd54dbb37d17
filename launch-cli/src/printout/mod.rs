//! Reads the printout of NVIDIA's `deviceQuery`, from CUDA 2 on, as people paste it.

mod fields;
mod numbers;
mod text;

use std::collections::BTreeMap;

use launch_core::Capability;

use self::fields::{Field, Found, Value};
use self::text::Text;
use crate::BadInput;
use crate::described::DescribedGpu;

/// What the printout says of one device.
struct Device {
    ordinal: u32,
    name: Option<String>,
    line: usize,
    values: BTreeMap<Field, Value>,
}

/// Reads the devices of `printout`, or `only` the one with that number. It returns at least one.
pub(crate) fn read(printout: &str, only: Option<u32>) -> Result<Vec<DescribedGpu>, BadInput> {
    let mut devices = devices(&Text::new(printout))?;
    if devices.iter().all(|device| device.values.is_empty()) {
        return Err("this is no deviceQuery printout of a GPU: it has no line such as \
                    `CUDA Capability Major/Minor version number: 8.6`"
            .into());
    }
    if let Some(only) = only {
        let all: Vec<String> = devices.iter().map(|device| device.ordinal.to_string()).collect();
        devices.retain(|device| device.ordinal == only);
        if devices.is_empty() {
            return Err(format!("it has no device {only}, only {}", all.join(", ")).into());
        }
    }
    devices.iter().map(Device::describe).collect()
}

/// Groups the fields by device. A device starts at its `Device 0:` line, or at its capability if that line is missing.
fn devices(text: &Text) -> Result<Vec<Device>, BadInput> {
    let mut devices: Vec<Device> = Vec::new();
    for (offset, found) in fields::find_all(text)? {
        let line = text.line(offset);
        let (field, value) = match found {
            Found::Heading { ordinal, name } => {
                // A title such as `Device 0:` above the printout is no device of its own.
                devices.pop_if(|last| last.values.is_empty() && last.ordinal == ordinal);
                devices.push(Device { ordinal, name, line, values: BTreeMap::new() });
                continue;
            }
            Found::Field(field, value) => (field, value),
        };
        match devices.last_mut() {
            Some(device) if field != Field::Major || !device.values.contains_key(&field) => {
                if device.values.insert(field, value).is_some_and(|earlier| earlier != value) {
                    return Err(
                        format!("line {line}: device {} has a second, different {field}", device.ordinal).into()
                    );
                }
            }
            last => {
                let ordinal = last.map_or(0, |last| last.ordinal.saturating_add(1));
                devices.push(Device { ordinal, name: None, line, values: BTreeMap::from([(field, value)]) });
            }
        }
    }
    Ok(devices)
}

impl Device {
    fn capability(&self) -> Result<Capability, BadInput> {
        let Self { ordinal, line, values, .. } = self;
        match (values.get(&Field::Major), values.get(&Field::Minor)) {
            (Some(&Value::Count(major @ 1..=99)), Some(&Value::Count(minor @ 0..=9))) => {
                Ok(Capability::new(major.try_into()?, minor.try_into()?))
            }
            (Some(Value::Count(major)), Some(Value::Count(minor))) => {
                Err(format!("line {line}: device {ordinal} has capability {major}.{minor}, which is no real GPU's")
                    .into())
            }
            _ => {
                Err(format!("line {line}: device {ordinal} lacks its `CUDA Capability` line; paste the whole printout")
                    .into())
            }
        }
    }

    fn describe(&self) -> Result<DescribedGpu, BadInput> {
        let mut gpu = launch_core::__private::device(self.ordinal, self.capability()?);
        let table = gpu.limits;
        let mut missing = Vec::new();
        let mut count = |field, otherwise| match self.values.get(&field) {
            Some(&Value::Count(count)) => count,
            _ => {
                missing.push(field);
                otherwise
            }
        };
        let limits = &mut gpu.limits;
        limits.max_threads_per_block = count(Field::ThreadsPerBlock, table.max_threads_per_block);
        limits.max_threads_per_sm = count(Field::ThreadsPerSm, table.max_threads_per_sm);
        limits.registers_per_block = count(Field::RegistersPerBlock, table.registers_per_block);
        limits.shared_per_block = count(Field::SharedPerBlock, table.shared_per_block);
        // No printout shows the opt-in limit. On a GPU that has no opt-in, it equals the printed limit.
        if table.shared_per_block_optin == table.shared_per_block {
            limits.shared_per_block_optin = limits.shared_per_block;
        }
        for (&field, &value) in &self.values {
            match (field, value) {
                (Field::Sms, Value::Count(sms)) => gpu.sms = Some(sms),
                (Field::SharedPerSm, Value::Count(bytes)) => limits.shared_per_sm = bytes,
                (Field::Block, Value::Size(size)) => limits.max_block = size,
                (Field::Grid, Value::Size(size)) => limits.max_grid = size,
                (Field::Cooperative, Value::Flag(flag)) => limits.cooperative_launch = flag,
                _ => {}
            }
        }
        missing.extend([Field::Block, Field::Grid].into_iter().filter(|field| !self.values.contains_key(field)));

        let mut described = DescribedGpu::new(gpu, self.name.clone());
        if !missing.is_empty() {
            let missing = missing.iter().map(Field::to_string).collect::<Vec<_>>().join(", ");
            described.assumptions.push(format!("what the printout lacks is as on any {}: {missing}", gpu.capability));
        }
        Ok(described)
    }
}

#[cfg(test)]
mod tests {
    use super::read;

    #[test]
    fn no_text_panics() {
        let printouts =
            [include_str!("../../tests/printouts/cuda-2.txt"), include_str!("../../tests/printouts/cuda-13.txt")];
        let pieces = [
            "",
            "\n",
            "Device 7: \"",
            "(",
            ")",
            ":",
            "x",
            ",",
            ".",
            "-",
            "0",
            "4294967296",
            "İ",
            "×",
            "\u{a0}",
            " KB",
            "🦀",
        ];
        let (mut rng, mut accepted) = (fastrand::Rng::with_seed(8), 0);
        for _ in 0..3000 {
            let mut text: Vec<char> = rng.choice(printouts).unwrap().chars().collect();
            for _ in 0..rng.usize(1..12) {
                let at = rng.usize(..text.len());
                text.splice(at..(at + rng.usize(..6)).min(text.len()), rng.choice(pieces).unwrap().chars());
            }
            accepted += usize::from(read(&String::from_iter(text), None).is_ok_and(|gpus| !gpus.is_empty()));
        }
        assert!((500..2900).contains(&accepted), "{accepted}");
    }
}
