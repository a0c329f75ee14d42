use twinlens_cpu::Cpu;
use twinlens_engine::backend::{Backend, conformance};

#[test]
fn every_kernel_of_this_cpu_agrees_with_the_plain_backend() {
    for mut cpu in Cpu::all() {
        println!("{}", cpu.kernel());
        pollster::block_on(conformance::all(&mut cpu));
    }
}
