//! Queries and answers. A record becomes its type, its lifetime, its numbers and its strings of bytes.

use heddle_runtime::bind::{Bytes, Call, List, Result};
use hickory_proto::op::{Message, MessageType, OpCode, Query};
use hickory_proto::rr::{DNSClass, Name, RData, Record};
use std::net::IpAddr;

/// `encodeQuery(id, name, type, isReverse)` gives nothing for a name that is not valid.
/// As in Node, a query has no EDNS record: some servers cannot read one, and a large answer comes over TCP.
pub fn encode_query(call: &mut Call) -> Result<()> {
    let (id, name, kind): (u16, String, u16) = (call.arg(0)?, call.arg(1)?, call.arg(2)?);
    let name = match name.strip_suffix('.').unwrap_or(&name) {
        address if call.arg(3)? => address.parse::<IpAddr>().ok().map(Name::from),
        "" => Some(Name::root()),
        name if name.bytes().all(|byte| byte.is_ascii_graphic()) => {
            Name::from_labels(name.split('.').map(str::as_bytes)).ok()
        }
        _ => None,
    };
    let Some(name) = name else { return Ok(()) };
    let mut message = Message::new(id, MessageType::Query, OpCode::Query);
    message.metadata.recursion_desired = true;
    message.add_query(Query::query(name, kind.into()));
    call.reply(message.to_vec().ok().map(Bytes))
}

/// `decodeAnswer(query, answer)` gives whether it answers that question, its code and its records. Nothing if malformed.
pub fn decode_answer(call: &mut Call) -> Result<()> {
    let (Ok(query), Ok(answer)) = (Message::from_vec(call.bytes(0)?), Message::from_vec(call.bytes(1)?)) else {
        return Ok(());
    };
    let code = u16::from(answer.metadata.response_code);
    // A server that could not read the question cannot repeat it.
    let is_ours = answer.queries == query.queries || (answer.queries.is_empty() && code != 0);
    let records = answer.answers.iter().filter(|record| record.dns_class == DNSClass::IN).filter_map(describe);
    call.reply((is_ours, code, List(records.collect())))
}

fn describe(record: &Record) -> Option<(u16, u32, List<u32>, List<Bytes>)> {
    let name = |name: &Name| {
        let text = name.to_ascii();
        text.strip_suffix('.').unwrap_or(&text).as_bytes().to_vec()
    };
    let (numbers, strings): (Vec<u32>, Vec<Vec<u8>>) = match &record.data {
        RData::A(address) => (vec![], vec![address.to_string().into()]),
        RData::AAAA(address) => (vec![], vec![address.to_string().into()]),
        RData::CNAME(target) => (vec![], vec![name(target)]),
        RData::NS(target) => (vec![], vec![name(target)]),
        RData::PTR(target) => (vec![], vec![name(target)]),
        RData::MX(mx) => (vec![mx.preference.into()], vec![name(&mx.exchange)]),
        RData::TXT(txt) => (vec![], txt.txt_data.iter().map(|piece| piece.to_vec()).collect()),
        RData::SRV(srv) => ([srv.port, srv.priority, srv.weight].map(u32::from).into(), vec![name(&srv.target)]),
        RData::SOA(soa) => (
            vec![soa.serial, soa.refresh as u32, soa.retry as u32, soa.expire as u32, soa.minimum],
            vec![name(&soa.mname), name(&soa.rname)],
        ),
        RData::NAPTR(naptr) => (
            vec![naptr.order.into(), naptr.preference.into()],
            vec![naptr.flags.to_vec(), naptr.services.to_vec(), naptr.regexp.to_vec(), name(&naptr.replacement)],
        ),
        RData::CAA(caa) => (
            vec![u32::from(caa.issuer_critical) << 7 | u32::from(caa.reserved_flags)],
            vec![caa.tag.clone().into(), caa.value.clone()],
        ),
        RData::TLSA(tlsa) => (
            [u8::from(tlsa.cert_usage), tlsa.selector.into(), tlsa.matching.into()].map(u32::from).into(),
            vec![tlsa.cert_data.clone()],
        ),
        _ => return None,
    };
    Some((record.record_type().into(), record.ttl, List(numbers), List(strings.into_iter().map(Bytes).collect())))
}
